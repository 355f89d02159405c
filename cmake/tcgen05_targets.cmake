# Settings for the project's own targets. They are private, so a user's build inherits none.
function(tcgen05_own_target target)
    target_compile_features(${target} PUBLIC cxx_std_17)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                               $<$<BOOL:${TCGEN05_WERROR}>:-Werror>)
    endif()
    if(TCGEN05_SANITIZE)
        target_compile_options(${target} PRIVATE -fsanitize=${TCGEN05_SANITIZE}
                               -fno-sanitize-recover=all -fno-omit-frame-pointer)
        target_link_options(${target} PUBLIC -fsanitize=${TCGEN05_SANITIZE})
    endif()

    # Most of a file's compile time goes to the headers, so a program's files are compiled together.
    # The libraries that users get are not, which shows that each file stands alone.
    get_target_property(type ${target} TYPE)
    if(NOT DEFINED CMAKE_UNITY_BUILD AND (type STREQUAL "EXECUTABLE" OR TCGEN05_SANITIZE))
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
    endif()
    if(TCGEN05_SANITIZE AND type STREQUAL "STATIC_LIBRARY")
        # It would take one file's constant for a name that the next file's variables hide.
        target_compile_options(${target} PRIVATE -Wno-shadow)
    elseif(TCGEN05_SANITIZE)
        tcgen05_unoptimised(${target})
    endif()
endfunction()

# For code that takes longer to optimise than to run. The hot loops are in the static libraries.
function(tcgen05_unoptimised target)
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
endfunction()

# Adds a line about an optional part to the summary that ends the configuration.
function(tcgen05_summary part state)
    set_property(GLOBAL APPEND PROPERTY TCGEN05_SUMMARY "${part}: ${state}")
endfunction()

# Notes a test that this build lacks, in the summary and in the file that ends `make test`.
function(tcgen05_leave_out what needs)
    tcgen05_summary("Left out" "${what}, which needs ${needs}")
endfunction()

function(tcgen05_print_summary)
    get_property(lines GLOBAL PROPERTY TCGEN05_SUMMARY)
    message(STATUS "tcgen05 ${PROJECT_VERSION} ${CMAKE_BUILD_TYPE}")
    foreach(line IN LISTS lines)
        message(STATUS "  ${line}")
    endforeach()
    if(TCGEN05_TESTS)
        list(FILTER lines INCLUDE REGEX "^Left out: ")
        list(TRANSFORM lines APPEND "\n")
        file(WRITE ${PROJECT_BINARY_DIR}/left_out.txt "" ${lines})
    endif()
endfunction()
