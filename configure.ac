AC_INIT([diffestd], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([CORE], [libcjson yaml-0.1 libsodium libRmath])
PKG_CHECK_MODULES([UV], [libuv])
PKG_CHECK_MODULES([CHECK], [check])
AC_CHECK_LIB([csv], [csv_init], [CORE_LIBS="$CORE_LIBS -lcsv -lm"], [AC_MSG_ERROR([libcsv is missing])])
# Debian 12 has no pkg-config file for NNG.
AC_CHECK_LIB([nng], [nng_bus0_open], [AC_SUBST([NNG_LIBS], [-lnng])], [AC_MSG_ERROR([NNG is missing])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
