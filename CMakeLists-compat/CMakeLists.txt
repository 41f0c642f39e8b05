# A front over Cargo, for packagers who built Beignet. docs/installing.md lists the variables.
cmake_minimum_required(VERSION 3.21)
# GNUInstallDirs asks the C compiler for the architecture.
project(Cruller LANGUAGES C)
include(GNUInstallDirs)
enable_testing()

cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH root)

if(NOT BEIGNET_INSTALL_DIR)
    set(BEIGNET_INSTALL_DIR "${CMAKE_INSTALL_LIBDIR}/cruller")
endif()
set(CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/target" CACHE PATH "Where Cargo builds")
set(CARGO_FLAGS "" CACHE STRING "More options for Cargo, such as --offline")
set(built "${CARGO_TARGET_DIR}/release")

# Beignet's variable names the folder of llvm-config.
if(LLVM_INSTALL_DIR)
    find_program(config llvm-config PATHS "${LLVM_INSTALL_DIR}" PATH_SUFFIXES bin
        NO_DEFAULT_PATH NO_CACHE REQUIRED)
    execute_process(COMMAND "${config}" --prefix OUTPUT_VARIABLE llvm
        OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(environment "LLVM_SYS_191_PREFIX=${llvm}")
endif()

find_program(CARGO cargo REQUIRED)
separate_arguments(flags UNIX_COMMAND "${CARGO_FLAGS}")
add_custom_target(cruller ALL
    COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${CARGO}" build --release --locked
        --no-default-features --features cruller/tools --target-dir "${CARGO_TARGET_DIR}" ${flags}
    WORKING_DIRECTORY "${root}" USES_TERMINAL VERBATIM)

foreach(chip ivb hsw skl icl)
    add_test(NAME utests_${chip}
        COMMAND "${built}/cruller" run --strict --sim ${chip} -- "${built}/utest_run" -a)
    set_tests_properties(utests_${chip} PROPERTIES
        ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
endforeach()

# Each of these finds the others in its own folder.
install(PROGRAMS "${built}/cruller" "${built}/cruller-compiler" "${built}/utest_run"
    DESTINATION "${BEIGNET_INSTALL_DIR}")
install(FILES "${built}/libcruller.so" "${built}/libcruller_sim.so"
    DESTINATION "${BEIGNET_INSTALL_DIR}")

set(generated "${PROJECT_BINARY_DIR}/generated")
configure_file(generate.cmake.in generate.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/generate.cmake")
install(DIRECTORY "${generated}/man1" DESTINATION "${CMAKE_INSTALL_MANDIR}")
install(DIRECTORY "${generated}/completions/" DESTINATION "${CMAKE_INSTALL_DATADIR}")
