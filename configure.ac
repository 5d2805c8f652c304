AC_PREREQ([2.71])
AC_INIT([diffestd], [0.2.0])
AC_CONFIG_SRCDIR([common/base/limits.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
# The makefile uses GNU make's pattern rules and functions.
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_PROG_MKDIR_P
PKG_PROG_PKG_CONFIG

# Required libraries.
PKG_CHECK_MODULES([CORE], [libcjson yaml-0.1 libsodium libRmath lua5.4])
CORE_LIBS="$CORE_LIBS -lm"
PKG_CHECK_MODULES([UV], [libuv >= 1.44])
# Debian 12 has no pkg-config file for NNG.
AC_CHECK_LIB([nng], [nng_bus0_open], [AC_SUBST([NNG_LIBS], [-lnng])],
             [AC_MSG_ERROR([NNG is missing; on Debian, install libnng-dev])])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([Check is missing, so "make check" will fail])])

# DIFFESTD_OPTIONAL(option, VARIABLE, pkg-config module, purpose): used if found, unless told.
AC_DEFUN([DIFFESTD_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])], [], [with_$1=auto])
AS_CASE([$with_$1],
        [no], [],
        [auto], [PKG_CHECK_MODULES([$2], [$3], [with_$1=yes], [with_$1=no])],
        [PKG_CHECK_MODULES([$2], [$3], [with_$1=yes])])
AS_IF([test "$with_$1" = yes], [AC_DEFINE([HAVE_$2], [1], [Define to build $4.])])
AM_CONDITIONAL([HAVE_$2], [test "$with_$1" = yes])
])
DIFFESTD_OPTIONAL([systemd], [SYSTEMD], [libsystemd], [readiness, watchdog and socket activation])
DIFFESTD_OPTIONAL([mosquitto], [MOSQUITTO], [libmosquitto >= 2.0], [MQTT])
DIFFESTD_OPTIONAL([microhttpd], [MICROHTTPD], [libmicrohttpd >= 0.9.73], [the status page and /metrics])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
              [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
                              [build with -fsanitize=LIST (default: address,undefined)])])
AS_CASE([$enable_sanitizers],
        [yes], [SANITIZERS=address,undefined],
        [no], [SANITIZERS=],
        [SANITIZERS=$enable_sanitizers])
AC_SUBST([SANITIZERS])

# DIFFESTD_GUARD(flags): adds the flags to GUARD_FLAGS if they build a program without a warning.
AC_DEFUN([DIFFESTD_GUARD], [
AC_MSG_CHECKING([whether $CC accepts $1])
saved_CFLAGS=$CFLAGS
CFLAGS="$1 $CFLAGS -Werror"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string.h>]])],
               [GUARD_FLAGS="$GUARD_FLAGS $1"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
CFLAGS=$saved_CFLAGS
])
# Fortified string functions would bypass the sanitizers' own checks.
AS_IF([test -n "$SANITIZERS"],
      [GUARD_FLAGS="-fsanitize=$SANITIZERS -fno-sanitize-recover=all -fno-omit-frame-pointer"],
      [DIFFESTD_GUARD([-D_FORTIFY_SOURCE=2])
       DIFFESTD_GUARD([-fstack-protector-strong])
       DIFFESTD_GUARD([-fstack-clash-protection])])
AC_SUBST([GUARD_FLAGS])

AC_ARG_VAR([PYTHON], [a Python with pytest, xdist, numpy, scipy, pandas and yaml, for the system tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

AC_ARG_WITH([systemdsystemunitdir],
            [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
                            [where the units go (default: PREFIX/lib/systemd/system)])],
            [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([systemd: $with_systemd, MQTT: $with_mosquitto, HTTP: $with_microhttpd])
