#ifndef FAULTLINE_VERSION_H
#define FAULTLINE_VERSION_H

/* The commit this was built from, or "unknown". The Makefile generates its definition. */
extern const char faultline_commit[];

#endif
