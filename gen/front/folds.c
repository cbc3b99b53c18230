/* Recognising the statements that accumulate, in the forms that people write them. */
#include "gen/front/nest.h"

#include <string.h>

static gen_fold fold_of_operator(const node *n) {
    static const struct {
        char sign;
        gen_fold fold;
    } signs[] = {{'+', GEN_ADD}, {'-', GEN_ADD}, {'*', GEN_MULTIPLY},
                 {'&', GEN_AND}, {'|', GEN_OR},  {'^', GEN_XOR}};
    for (size_t i = 0; i < COUNT_OF(signs) && !is_op(n, "&&") && !is_op(n, "||"); i++) {
        if (n->op[0] == signs[i].sign) {
            return signs[i].fold;
        }
    }
    return GEN_PLAIN;
}

/* Whether `n` is the target combined with other things by this fold alone. */
static bool combines(const node *n, const node *target, gen_fold fold) {
    return same_expression(n, target) ||
           (n->kind == CXCursor_BinaryOperator && fold_of_operator(n) == fold &&
            (combines(child(n, 0), target, fold) ||
             (!is_op(n, "-") && combines(child(n, 1), target, fold))));
}

/* What `test ? taken : other` picks, if the test compares just those two. */
static gen_fold choice(const node *test, const node *taken, const node *other) {
    if (!is_op(test, "<") && !is_op(test, "<=") && !is_op(test, ">") && !is_op(test, ">=")) {
        return GEN_PLAIN;
    }
    for (size_t side = 0; side < 2; side++) {
        if (same_expression(child(test, side), taken) &&
            same_expression(child(test, 1 - side), other)) {
            return (test->op[0] == '>') == (side == 0) ? GEN_MAX : GEN_MIN;
        }
    }
    return GEN_PLAIN;
}

static gen_fold conditional_choice(const node *n) {
    return n->kind == CXCursor_ConditionalOperator ? choice(child(n, 0), child(n, 1), child(n, 2))
                                                   : GEN_PLAIN;
}

/* For fmax() and fmin(), and the user's own functions that are the same. */
static gen_fold called_choice(const symbol *function) {
    if (!function->declaration) {
        return strncmp(function->name, "fmax", 4) == 0   ? GEN_MAX
               : strncmp(function->name, "fmin", 4) == 0 ? GEN_MIN
                                                         : GEN_PLAIN;
    }
    const node *body = only_statement(last_child(function->declaration));
    if (body->kind != CXCursor_ReturnStmt || !conditional_choice(child(body, 0))) {
        return GEN_PLAIN;
    }
    const node *picked = child(body, 0);
    return is_variable(child(picked, 1)) && is_variable(child(picked, 2))
               ? conditional_choice(picked)
               : GEN_PLAIN;
}

/* For `target = value`. Sets how often that form names the target. */
static gen_fold fold_of_value(const node *target, const node *value, size_t *named) {
    *named = value->kind == CXCursor_ConditionalOperator ? 3 : 2;
    if (value->kind == CXCursor_BinaryOperator) {
        return combines(value, target, fold_of_operator(value)) ? fold_of_operator(value)
                                                                : GEN_PLAIN;
    }
    if (value->children.count != 3 ||
        !(same_expression(child(value, 1), target) || same_expression(child(value, 2), target))) {
        return GEN_PLAIN;
    }
    return value->kind == CXCursor_CallExpr && value->symbol ? called_choice(value->symbol)
                                                             : conditional_choice(value);
}

accumulation accumulation_in(node *statement) {
    bool guarded = statement->kind == CXCursor_IfStmt && statement->children.count == 2;
    const node *n = guarded ? only_statement(child(statement, 1)) : statement;
    if (!is_assignment(n) || (guarded && !is_op(n, "="))) {
        return (accumulation){0};
    }
    const node *target = child(n, 0);
    size_t named = guarded ? 2 : 1;
    gen_fold fold = guarded         ? choice(child(statement, 0), child(n, 1), target)
                    : is_op(n, "=") ? fold_of_value(target, child(n, 1), &named)
                                    : fold_of_operator(n);
    uint32_t rank = 0;
    const node *base = base_of(target, &rank);
    return is_variable(base) && mentions(statement, base->symbol) == named
               ? (accumulation){fold, target}
               : (accumulation){0};
}
