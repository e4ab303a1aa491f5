# Installation, the files by which other builds find the library, and CPack's packages.

option(TILESMITH_INSTALL "Install Tilesmith with this build" ${PROJECT_IS_TOP_LEVEL})
if(NOT TILESMITH_INSTALL)
  return()
endif()

install(TARGETS tilesmith_shared tilesmith_static EXPORT TilesmithTargets)
install(FILES db/runtime/include/tilesmith.h TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tilesmith)
install(EXPORT TilesmithTargets NAMESPACE Tilesmith:: DESTINATION ${folder})
write_basic_package_version_file(TilesmithConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES tools/cmake/TilesmithConfig.cmake ${PROJECT_BINARY_DIR}/TilesmithConfigVersion.cmake
        DESTINATION ${folder})

# Paths are relative to the .pc file, so that an unpacked tarball works wherever it lies.
file(RELATIVE_PATH TSM_PC_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(tools/cmake/tilesmith.pc.in tilesmith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tilesmith.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TILESMITH_BUILD_TUNER)
  install(TARGETS tilesmith_program)
  install(TARGETS tilesmith_capture DESTINATION ${CMAKE_INSTALL_LIBDIR}/tilesmith)
  install(DIRECTORY templates configs DESTINATION share/tilesmith) # see tsm_data_folder
  install(DIRECTORY docs tools/examples DESTINATION share/doc/tilesmith OPTIONAL)
  install(FILES README.md DESTINATION share/doc/tilesmith OPTIONAL)
endif()
install(FILES LICENSE DESTINATION share/doc/tilesmith OPTIONAL)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME tilesmith)
  set(CPACK_PACKAGE_FILE_NAME tilesmith-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR Tilesmith)
  set(CPACK_PACKAGE_CONTACT "The Tilesmith project")
  set(CPACK_PACKAGE_DESCRIPTION
      "Tunes a GPU kernel's parameters, stores the winners in SQLite, and hands them to\napplications through a small C library.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++) # the cpu device compiles with it
  include(CPack)
endif()
