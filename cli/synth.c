#include "cli/commands.h"

exit_status command_synth(const options *given) {
    (void)given;
    fail("synth is not built");
}
