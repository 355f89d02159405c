# What each release stored, and the numbers that its binaries hold. Never edit a file or a number.
# files/ has those of 0.1.0, and a folder for each later release.
if(TARGET tcgen05::tlm)
    set(job_test stored_job_test.cpp)
    set(main tb_simulation)
else()
    set(main GTest::gtest_main)
endif()
tcgen05_add_tests(compatibility_tests
    SOURCES c_numbers.cpp device_numbers.cpp stored_files_test.cpp ${job_test}
    LIBRARIES tcgen05::io ${main})

if(TCGEN05_APPS AND TARGET tcgen05_python)
    get_target_property(python tcgen05_python INTERPRETER)
    add_test(NAME StoredFiles.Pytest COMMAND ${python} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(StoredFiles.Pytest PROPERTIES
        TIMEOUT 600 ENVIRONMENT TCGEN05_PROGRAM=$<TARGET_FILE:tcgen05_cli>)
endif()
