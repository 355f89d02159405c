tcgen05_find_new_tool(yosys yosys "synthesis of the reference unit")
if(yosys)
    add_test(NAME SlowSynthesis.HasNoLatchOrLoop COMMAND ${yosys} synthesise.ys
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/examples/rtl)
    set_tests_properties(SlowSynthesis.HasNoLatchOrLoop PROPERTIES TIMEOUT 1800)
endif()
if(yosys AND verilator_FOUND)
    add_test(NAME SlowSynthesis.NetlistMatchesTheModel
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/netlist_test.sh ${yosys}
                     ${VERILATOR_BIN} ${PROJECT_SOURCE_DIR} $<TARGET_LINKER_FILE:tcgen05_c>)
    set_tests_properties(SlowSynthesis.NetlistMatchesTheModel PROPERTIES TIMEOUT 1800)
endif()
