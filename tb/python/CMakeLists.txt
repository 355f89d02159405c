get_target_property(python tcgen05_python INTERPRETER)

add_test(NAME Python.Pytest COMMAND ${python} -m pytest -q WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(Python.Pytest PROPERTIES
    TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(TCGEN05_APPS)
    set_property(TEST Python.Pytest APPEND PROPERTY
        ENVIRONMENT TCGEN05_PROGRAM=$<TARGET_FILE:tcgen05_cli>)
endif()

# Each compiles the core again, and pip downloads the build's requirements.
foreach(route folder wheel git)
    add_test(NAME SlowPython.Installs.${route}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${route} ${python})
    set_tests_properties(SlowPython.Installs.${route} PROPERTIES TIMEOUT 1800)
endforeach()

# These share one environment with PyTorch, which the first to run installs.
set(with_torch sh ${PROJECT_SOURCE_DIR}/tb/kernels/live_test.sh ${python}
               ${PROJECT_BINARY_DIR}/triton-venv)
add_test(NAME SlowPython.Triton COMMAND ${with_torch} ${PROJECT_SOURCE_DIR}/tb/kernels/test_live.py)
add_test(NAME SlowPython.MmaSim COMMAND ${with_torch} ${PROJECT_SOURCE_DIR}/tb/peers/test_mmasim.py)
add_test(NAME SlowPython.Quantisers
         COMMAND ${with_torch} ${PROJECT_SOURCE_DIR}/tb/peers/test_quantisers.py)
set_tests_properties(SlowPython.Triton SlowPython.MmaSim SlowPython.Quantisers PROPERTIES
    TIMEOUT 1800 RESOURCE_LOCK triton-venv ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
add_test(NAME SlowPython.Torch COMMAND ${with_torch} ${PROJECT_SOURCE_DIR}/tb/torch/emulate)
add_test(NAME SlowPython.LanguageModel
         COMMAND ${with_torch} ${PROJECT_SOURCE_DIR}/tb/torch/test_language_model.py)
set_tests_properties(SlowPython.Torch SlowPython.LanguageModel PROPERTIES
    TIMEOUT 1800 RESOURCE_LOCK triton-venv ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(TCGEN05_APPS)
    set_property(TEST SlowPython.Torch APPEND PROPERTY
        ENVIRONMENT TCGEN05_PROGRAM=$<TARGET_FILE:tcgen05_cli>)
endif()
