"""Who does what with which object, in a picture and over a stream."""
