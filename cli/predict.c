#include "cli/commands.h"

exit_status command_predict(const options *given) {
    (void)given;
    fail("predict is not built");
}
