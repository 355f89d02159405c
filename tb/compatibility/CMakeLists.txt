# Programs and files as a user of a release would write them. Add to them, and never edit them.

# The instruction front ends, the accelerator, the modules and the C interface.
include(${CMAKE_CURRENT_SOURCE_DIR}/front_ends.cmake OPTIONAL)
