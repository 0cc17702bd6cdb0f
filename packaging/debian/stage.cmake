# Debian keeps manual pages compressed, and its folders open to all whatever the builder's umask.

file(GLOB pages ${CPACK_TEMPORARY_DIRECTORY}/usr/share/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()
# Only a job loads the MPI module, so its library is no dependency. dpkg-shlibdeps reads this file
# first, and CPack then removes the folder.
file(WRITE ${CPACK_TEMPORARY_DIRECTORY}/debian/shlibs.local "libmpi 40 libc6\nlibmpich 12 libc6\n")

execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
