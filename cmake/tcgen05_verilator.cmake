# Verilator is optional: `verilator_FOUND` says whether there is one.
find_package(verilator 5 QUIET HINTS $ENV{VERILATOR_ROOT})
if(verilator_FOUND)
    tcgen05_summary("SystemVerilog tests" "on, with Verilator ${verilator_VERSION}")
else()
    tcgen05_leave_out("every test of SystemVerilog and the RTL" "Verilator 5 (`make cosim`)")
endif()

# tcgen05_verilate(TARGET SOURCES files... [other arguments of Verilator's verilate()]): adds the
# Verilated files, which may import tcgen05_pkg, to a target, and links it to tcgen05::c.
# Verilator's code is not ours, so neither our warnings nor clang-tidy apply to the target.
function(tcgen05_verilate target)
    list(TRANSFORM ARGN REPLACE "^SOURCES$"
         "SOURCES;${PROJECT_SOURCE_DIR}/include/tcgen05/tcgen05_pkg.sv" OUTPUT_VARIABLE arguments)
    verilate(${target} ${arguments})
    target_link_libraries(${target} PUBLIC tcgen05::c)
    target_compile_options(${target} PRIVATE -w)
    # Its many small files all read the same large header.
    set_target_properties(${target} PROPERTIES
        EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    # --main gives each file this flag, and a file with flags of its own would stay out of the batch.
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
        get_source_file_property(flags ${source} COMPILE_FLAGS)
        if(flags STREQUAL " -DVL_TIME_CONTEXT")
            set_property(SOURCE ${source} PROPERTY COMPILE_FLAGS)
            target_compile_definitions(${target} PRIVATE VL_TIME_CONTEXT)
        endif()
    endforeach()
endfunction()

# tcgen05_find_new_tool(VARIABLE NAME WHAT): the path of a tool that new_tool.sh finds new enough.
# Without one, the variable is empty and WHAT is left out.
function(tcgen05_find_new_tool variable name what)
    execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/cmake/new_tool.sh find ${name}
        RESULT_VARIABLE missing OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(missing)
        tcgen05_leave_out("${what}" "${output}")
        set(output "")
    endif()
    set(${variable} "${output}" PARENT_SCOPE)
endfunction()
