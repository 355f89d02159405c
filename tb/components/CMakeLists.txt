# The cocotb and UVM examples, and the tests of their components. The tests build the simulations.
tcgen05_find_new_tool(verilator verilator "simulation under cocotb and UVM")
if(NOT verilator)
    return()
endif()

# conda-forge's Verilator comes with a Python and a compiler that do not fit ours. So only a link to
# it goes on PATH, and MAKEFLAGS names the compiler. The runs are short, so nothing is optimised.
set(tools ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${tools})
file(CREATE_LINK ${verilator} ${tools}/verilator SYMBOLIC)
set(compiler "CXX=${CMAKE_CXX_COMPILER} LINK=${CMAKE_CXX_COMPILER} AR=${CMAKE_AR}")
set(environment "PATH=${tools}:$ENV{PATH}" PYTHONDONTWRITEBYTECODE=1 COCOTB_RANDOM_SEED=1
    "MAKEFLAGS=${compiler} OPT_FAST=-O0 OPT_GLOBAL=-O0" "OBJCACHE=${CMAKE_CXX_COMPILER_LAUNCHER}")
set(examples ${PROJECT_SOURCE_DIR}/examples)

# add_simulation(NAME pass|fail PATTERN COMMAND...)
function(add_simulation name outcome pattern)
    add_test(NAME ${name}
             COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/expect.sh ${outcome} "${pattern}" ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}" ${properties})
endfunction()

set(no_cocotb TRUE)
if(TARGET tcgen05_python)
    get_target_property(python tcgen05_python INTERPRETER)
    execute_process(COMMAND ${python} -c "import cocotb_tools"
                    RESULT_VARIABLE no_cocotb ERROR_QUIET)
endif()
if(no_cocotb)
    tcgen05_leave_out("the cocotb example" "the Python package and cocotb 2 (`make venv`)")
else()
    add_dependencies(tb_cosim tcgen05_python)
    list(APPEND environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR})
    set(properties RESOURCE_LOCK cocotb)
    set(run ${python} ${examples}/cocotb/run.py ${CMAKE_CURRENT_BINARY_DIR}/cocotb)
    add_simulation(CosimCocotb.PassesTheReference pass "passed: 1820 words checked, 0 mismatches"
                   ${run})
    add_simulation(CosimCocotb.CatchesAPlantedBug fail "FAILED: 364 words checked, [1-9]"
                   ${run} +bug=1 +count=2)
    add_simulation(CosimCocotb.Components pass "FAIL=0" ${run} --module scoreboard_test)
endif()

if("$ENV{UVM_HOME}" STREQUAL "")
    tcgen05_leave_out("the UVM example" "UVM_HOME, the folder of Accellera's library")
    return()
elseif(NOT EXISTS "$ENV{UVM_HOME}/src/uvm_pkg.sv")
    tcgen05_leave_out("the UVM example" "src/uvm_pkg.sv in UVM_HOME ($ENV{UVM_HOME})")
    return()
endif()
add_dependencies(tb_cosim tcgen05_c)
list(APPEND environment "UVM_HOME=$ENV{UVM_HOME}")
set(properties FIXTURES_SETUP uvm TIMEOUT 3600)
add_simulation(SlowUvm.Builds pass "" sh ${examples}/uvm/build.sh ${CMAKE_CURRENT_BINARY_DIR}/uvm
    $<TARGET_FILE_DIR:tcgen05_c> --top-module uvm_package_test
    ${CMAKE_CURRENT_SOURCE_DIR}/uvm_package_test.sv)

set(properties FIXTURES_REQUIRED uvm)
set(run ${CMAKE_CURRENT_BINARY_DIR}/uvm/dot_uvm)
add_simulation(SlowUvm.PassesTheReference pass "passed: 3200 words checked, 0 mismatches" ${run})
add_simulation(SlowUvm.CatchesAPlantedBug fail "FAILED: 3200 words checked, [1-9]" ${run} +bug=7)

function(add_uvm_case name outcome pattern)
    add_simulation(SlowUvm.Scoreboard.${name} ${outcome} "${pattern}"
                   ${run} +UVM_TESTNAME=scoreboard_test +case=${name})
endfunction()
add_uvm_case(tags pass "passed: 3 words")
add_uvm_case(policy pass "passed: 2 words checked, 0 mismatches, 1 let through")
add_uvm_case(datapath pass "passed: 2 words")
add_uvm_case(allowed pass "passed: .*refused requests: 1. flushed requests: 1")
add_uvm_case(order fail "FAILED: 3 words checked, 2 mismatches")
add_uvm_case(nothing fail "FAILED: .*nothing was checked")
add_uvm_case(missing fail "FAILED: .*unanswered requests: 1")
add_uvm_case(extra fail "No request with tag 0 is waiting")
add_uvm_case(refusal fail "FAILED: .*set allow_refusals")
add_uvm_case(flush fail "FAILED: .*set allow_flushes")
add_uvm_case(refused_legal fail "the design refused")
add_uvm_case(answered_illegal fail "the model refuses")
add_uvm_case(coverage fail "FAILED: .*coverage is not reached")
add_uvm_case(bad_config fail "UVM_FATAL.*everything")
