find_package(GTest REQUIRED)
include(GoogleTest)

# Libraries and programs must be compiled alike to share precompiled headers.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# Test code is not optimised: it builds in a third of the time.
add_shared_headers(TEST HEADERS ${text_headers} gmock/gmock.h OPTIONS -O0
                   LIBRARIES ${text_libraries} GTest::gmock)

function(add_support name)
  cmake_parse_arguments(SUPPORT "" "" "SOURCES;USES" ${ARGN})
  list(TRANSFORM SUPPORT_SOURCES PREPEND support/)
  list(TRANSFORM SUPPORT_USES PREPEND spotsim_)
  add_library(spotsim_${name} STATIC ${SUPPORT_SOURCES})
  target_link_libraries(spotsim_${name} PUBLIC ${SUPPORT_USES})
  use_shared_headers(spotsim_${name} TEST)
endfunction()

add_support(test_files SOURCES locations.cpp log_writer.cpp program.cpp USES formats)
add_support(model_specs SOURCES model_specs.cpp USES job)
add_support(lab SOURCES lab.cpp USES sweep)
add_support(lab_explain SOURCES lab_explain.cpp USES lab explain)
set_property(SOURCE support/locations.cpp PROPERTY COMPILE_DEFINITIONS
             SPOTSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" SPOTSIM_PROGRAM="$<TARGET_FILE:spotsim>")

# add_tests(FOLDER [PROGRAM] component...) makes one test program of a folder, which links only what
# it tests. With PROGRAM, it runs spotsim.
file(GLOB_RECURSE unlisted CONFIGURE_DEPENDS *_test.cpp)
function(add_tests folder)
  cmake_parse_arguments(TESTS "PROGRAM" "" "" ${ARGN})
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(REMOVE_ITEM unlisted ${sources})
  set(unlisted ${unlisted} PARENT_SCOPE)
  list(TRANSFORM TESTS_UNPARSED_ARGUMENTS PREPEND spotsim_)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${TESTS_UNPARSED_ARGUMENTS} GTest::gmock_main)
  use_shared_headers(${name}_tests TEST)
  if(TESTS_PROGRAM)
    add_dependencies(${name}_tests spotsim)
  endif()
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT_MODIFICATION SPOTSIM_CHECK_LAWS=set:1)
endfunction()

add_tests(sim sim)
add_tests(models/market lab test_files)
add_tests(models/billing model_specs)
add_tests(models/fleet lab_explain)
add_tests(models/spark PROGRAM lab_explain test_files)
add_tests(models/spark/driver model_specs)
add_tests(models/job model_specs)
add_tests(models/estate model_specs estate)
add_tests(scenarios/formats test_files)
add_tests(scenarios/keys lab test_files)
add_tests(scenarios/workloads study lab test_files)
add_tests(scenarios/histories histories test_files)
add_tests(scenarios/clouds lab test_files)
add_tests(scenarios/platforms lab_explain test_files)
add_tests(tools/studies/runner PROGRAM lab test_files)
add_tests(tools/studies/track PROGRAM track lab test_files)
add_tests(tools/studies/advice PROGRAM advice lab test_files)
add_tests(tools/studies/calibrate PROGRAM calibrate_report test_files)
add_tests(tools/studies/check PROGRAM test_files)
add_tests(tools/cli PROGRAM cli lab test_files)
add_tests(tools/studies/optimize PROGRAM optimize_report lab test_files)
add_tests(tools/studies/plan PROGRAM optimize lab test_files)
add_tests(tools/studies/profile PROGRAM workloads test_files)
add_tests(tools/studies/roi PROGRAM roi plan_report calibrate_report lab test_files)
add_tests(tools/reports/render render)
add_tests(tools/library library test_files)
add_tests(laws PROGRAM sweep test_files)
add_tests(fuzz runner test_files)
if(unlisted)
  message(FATAL_ERROR "No add_tests() covers ${unlisted}")
endif()
add_dependencies(cli_tests spotsim_manual)

if(SIMULATION_OPTIONS)
  # Its copies of templates would otherwise slow the code under test to a third of its speed.
  set_target_properties(laws_tests PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  target_compile_options(laws_tests PRIVATE -O1)
endif()

add_test(NAME Packages.AreInstalledOnceAptIsFree
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/system/packages_test.py)

add_test(NAME Secrets.ReachNoOutput
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/tools/cli/secrets_test.py
                 $<TARGET_FILE:spotsim>)

foreach(command sweep explain roi optimize plan check profile calibrate merge)
  add_test(NAME Answers.AreTheKeptOnes.${command}
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/system/answers_test.py
                   $<TARGET_FILE:spotsim> ${command})
endforeach()

if(SPOTSIM_FUZZERS)
  add_executable(fuzz fuzz/libfuzzer/entry.cpp fuzz/readers.cpp)
  target_link_libraries(fuzz PRIVATE spotsim_runner spotsim_test_files)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
