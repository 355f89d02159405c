# Other tests run the same code under the sanitizers.
if(TARGET tcgen05::tlm AND NOT TCGEN05_SANITIZE)
    tcgen05_add_tests(compatibility_front_ends
        SOURCES c_calls.cpp c_numbers.cpp device_firmware.cpp device_numbers.cpp isa_numbers.cpp
                isa_pto.cpp isa_tcgen05.cpp isa_tosa.cpp isa_warp.cpp models_accelerator.cpp
                models_sm.cpp models_tensor_core.cpp
        LIBRARIES tb_simulation tcgen05::c)
    target_compile_options(compatibility_front_ends PRIVATE
        $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-Wno-missing-field-initializers>)
    # It takes the driver's own macros, which models_accelerator.cpp replaces.
    set_source_files_properties(device_firmware.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
