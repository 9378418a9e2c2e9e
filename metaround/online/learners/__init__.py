"""The learners, one to a file. `metaround.online.registry` lists them."""
