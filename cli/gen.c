#include "cli/commands.h"

exit_status command_gen(const options *given) {
    (void)given;
    fail("gen is not built");
}
