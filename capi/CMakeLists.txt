# Builds the static and the shared library with cargo, and installs them with the header, a CMake
# package and pkg-config files.
cmake_minimum_required(VERSION 3.21)
file(STRINGS Cargo.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(shockfront VERSION ${version} LANGUAGES C)
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
option(SHOCKFRONT_GPU "Build the GPU backend" ON)
set(SHOCKFRONT_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(SHOCKFRONT_TARGET "" CACHE STRING "The Rust target to build for, if it is not this machine's")
set(SHOCKFRONT_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

set(flags --locked --profile ${SHOCKFRONT_PROFILE} --target-dir "${SHOCKFRONT_TARGET_DIR}")
if(NOT SHOCKFRONT_GPU)
    list(APPEND flags --no-default-features)
endif()
if(SHOCKFRONT_TARGET)
    list(APPEND flags --target ${SHOCKFRONT_TARGET})
endif()
string(REGEX REPLACE "^dev$" debug folder ${SHOCKFRONT_PROFILE})
cmake_path(APPEND built "${SHOCKFRONT_TARGET_DIR}" "${SHOCKFRONT_TARGET}" ${folder})

# rustc says which of the system's libraries the static one needs.
set(system_libraries_file "${built}/shockfront_c.libs")
add_custom_target(shockfront_cargo ALL
    COMMAND "${CARGO}" rustc --lib ${flags} -- "--print=native-static-libs=${system_libraries_file}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)

set(static_name ${CMAKE_STATIC_LIBRARY_PREFIX}shockfront_c${CMAKE_STATIC_LIBRARY_SUFFIX})
set(shared_folder ${CMAKE_INSTALL_LIBDIR})
set(shared_name ${CMAKE_SHARED_LIBRARY_PREFIX}shockfront_c${CMAKE_SHARED_LIBRARY_SUFFIX})
if(WIN32)
    set(shared_folder ${CMAKE_INSTALL_BINDIR})
    set(shared_name shockfront_c.dll)
    set(import_name ${CMAKE_STATIC_LIBRARY_PREFIX}shockfront_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX})
    install(FILES "${built}/${import_name}" TYPE LIB)
endif()
install(FILES include/shockfront.h TYPE INCLUDE)
install(FILES "${built}/${static_name}" TYPE LIB)
install(PROGRAMS "${built}/${shared_name}" DESTINATION ${shared_folder})
install(DIRECTORY csharp DESTINATION ${CMAKE_INSTALL_DATADIR}/shockfront)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shockfront)
configure_package_config_file(cmake/shockfront-config.cmake.in shockfront-config.cmake
    INSTALL_DESTINATION ${package_folder}
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder)
write_basic_package_version_file(shockfront-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
    "${PROJECT_BINARY_DIR}/shockfront-config.cmake"
    "${PROJECT_BINARY_DIR}/shockfront-config-version.cmake"
    "${system_libraries_file}"
    DESTINATION ${package_folder})

# The list exists only after the build, so the pkg-config files get it as they are installed.
file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
install(CODE "
    set(version ${PROJECT_VERSION})
    set(include_from_lib \"${include_from_lib}\")
    file(READ \"${system_libraries_file}\" system_libraries)
    set(libraries \"-L\\\${libdir} -lshockfront_c\")
    configure_file(\"${PROJECT_SOURCE_DIR}/cmake/shockfront.pc.in\" \"${PROJECT_BINARY_DIR}/shockfront.pc\" @ONLY)
    set(libraries \"\\\${libdir}/${static_name} \${system_libraries}\")
    configure_file(\"${PROJECT_SOURCE_DIR}/cmake/shockfront.pc.in\" \"${PROJECT_BINARY_DIR}/shockfront-static.pc\" @ONLY)")
install(FILES "${PROJECT_BINARY_DIR}/shockfront.pc" "${PROJECT_BINARY_DIR}/shockfront-static.pc"
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
