# Puts Highway into the wheel with its licence, so that the wheel installs where there is none.

tcgen05_require(hwy TCGEN05_SIMD)
if(TARGET hwy)  # Downloaded, and so linked in.
    set(highway_licence $<TARGET_PROPERTY:hwy,SOURCE_DIR>/LICENSE-BSD3)
else()
    get_target_property(type hwy::hwy TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
        install(FILES $<TARGET_FILE:hwy::hwy> RENAME $<TARGET_SONAME_FILE_NAME:hwy::hwy>
                DESTINATION tcgen05 COMPONENT python)
        set_target_properties(tcgen05_extension PROPERTIES
            INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
    endif()
    find_file(highway_licence NAMES copyright LICENSE-BSD3 LICENSE NO_DEFAULT_PATH
              PATHS /usr/share/doc/libhwy-dev /usr/share/licenses/highway)
endif()
if(highway_licence)
    install(FILES ${highway_licence} RENAME LICENSE-highway
            DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
else()
    message(WARNING "Highway's licence was not found. Add it to the wheel before you pass that on.")
endif()
