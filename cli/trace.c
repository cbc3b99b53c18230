#include "cli/commands.h"

exit_status command_trace(const options *given) {
    (void)given;
    fail("trace is not built");
}
