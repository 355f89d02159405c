# The host's two programs. build_guest.sh builds the guest's, since it needs a kernel's headers.
if(TCGEN05_SANITIZE OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

add_executable(example_linux main.cpp qemu.cpp)
tcgen05_own_target(example_linux)
target_link_libraries(example_linux PRIVATE tcgen05::tlm)

add_executable(example_linux_network make_network.cpp)
tcgen05_own_target(example_linux_network)
target_link_libraries(example_linux_network PRIVATE tcgen05::core)
