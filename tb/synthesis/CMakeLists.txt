tcgen05_find_new_tool(yosys yosys "Synthesis of the reference unit")
if(yosys)
    add_test(NAME SlowSynthesis.DotUnit COMMAND ${yosys} synthesise.ys
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/rtl)
    set_tests_properties(SlowSynthesis.DotUnit PROPERTIES TIMEOUT 1800)
endif()
