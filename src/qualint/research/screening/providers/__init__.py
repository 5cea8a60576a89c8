"""The services that run models, behind one small interface."""
