"""The models that a tagger or a recogniser can hold."""
