/* The release of these headers, for C and C++. See docs/compatibility.md. */
#ifndef TCGEN05_VERSION_H
#define TCGEN05_VERSION_H

/* NOLINTBEGIN(cppcoreguidelines-macro-usage,modernize-macro-to-enum): they are for #if. */
#define TCGEN05_VERSION "0.2.0"
#define TCGEN05_VERSION_MAJOR 0
#define TCGEN05_VERSION_MINOR 2
#define TCGEN05_VERSION_PATCH 0
/* NOLINTEND(cppcoreguidelines-macro-usage,modernize-macro-to-enum) */

#endif
