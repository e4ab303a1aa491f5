#include "tuner/source/declarations.h"

#include <ctype.h>

#include "tuner/source/brackets.h"

enum { DEEPEST_SCOPE = 100 }; /* a namespace or a class any deeper is kept or dropped whole */

typedef struct splitter {
    tsm_program *program;
    uint32_t next_token; /* the first that no declaration has */
    uint32_t searched;   /* for tsm_after_angles */
    int depth;
    bool failed;
} splitter;

/* What is known of a declaration while its outer level is read. */
typedef struct outline {
    tsm_declaration found;
    uint32_t end;       /* of its scope */
    uint32_t class_key; /* from 1: the position of struct, class, union or enum */
    uint32_t candidate; /* from 1: the position of the latest identifier */
    bool is_typedef, has_name, in_initializer, after_colon;
} outline;

static uint32_t word_at(const splitter *self, uint32_t position) {
    return tsm_code_word(self->program, position);
}

static bool is_identifier_at(const splitter *self, uint32_t position) {
    return tsm_is_identifier(self->program, word_at(self, position));
}

static uint32_t after(const splitter *self, uint32_t position) {
    return tsm_code_after(self->program, position);
}

static tsm_stretch inside(const splitter *self, uint32_t opener) {
    return (tsm_stretch){opener + 1, after(self, opener) - 1};
}

static bool is_matched(const splitter *self, uint32_t opener) {
    return after(self, opener) > opener + 1;
}

/* The declaration is the one that will be added next. */
static void add_name(splitter *self, outline *head, uint32_t position) {
    tsm_program *program = self->program;
    if (!head->has_name) head->found.name = position;
    head->has_name = true;
    if (head->found.is_member) return;
    tsm_word *word = tsm_word_at(program, word_at(self, position));
    const tsm_declared_word naming = {word_at(self, position),
                                      (uint32_t)program->declarations.count, word->last_naming};
    if (TSM_APPEND(program->namings, naming))
        word->last_naming = (uint32_t)program->namings.count;
    else
        self->failed = true;
}

static void end_declarator(splitter *self, outline *head) {
    if (head->candidate) add_name(self, head, head->candidate - 1);
    head->candidate = 0;
}

static void mark_local(splitter *self, tsm_stretch range) {
    for (uint32_t i = range.begin; i < range.end; i++) self->program->code.items[i].is_local = true;
}

/* Returns its number, from 1, or 0. Macros that expand to nothing go with what follows them. */
static uint32_t add_declaration(splitter *self, tsm_declaration found) {
    tsm_program *program = self->program;
    found.tokens.begin = program->code.items[found.code.begin].tokens.begin;
    found.tokens.end = program->code.items[found.code.end - 1].tokens.end;
    if (self->next_token < found.tokens.begin) found.tokens.begin = self->next_token;
    self->next_token = found.tokens.end;
    self->failed |= !TSM_APPEND(program->declarations, found);
    return self->failed ? 0 : (uint32_t)program->declarations.count;
}

static uint32_t read_angles(splitter *self, outline *head, uint32_t position) {
    const uint32_t end = tsm_after_angles(self->program, position, head->end, &self->searched);
    if (!end) return position + 1;
    const tsm_stretch list = {position + 1, end - 1};
    tsm_declaration *found = &head->found;
    if (word_at(self, position - 1) == TSM_WORD_TEMPLATE) {
        found->is_template = true;
        found->is_specialization |= list.begin == list.end;
        found->template_parameters = list;
        mark_local(self, list);
    } else if (!head->has_name && head->candidate == position) {
        found->template_arguments = list;
    }
    return end;
}

/* Keeps the template arguments only if they follow the name, which makes it a specialization. */
static void take_name(splitter *self, outline *head) {
    tsm_declaration *found = &head->found;
    if (!head->has_name) {
        if (!head->candidate || found->template_arguments.begin != head->candidate + 1)
            found->template_arguments = (tsm_stretch){0};
        found->is_specialization |= found->is_template && found->template_arguments.begin;
    }
    end_declarator(self, head);
}

/* As in `float (*name)(int)` and `int (&name)[4]`. */
static bool is_nested_declarator(const splitter *self, uint32_t opener) {
    const uint32_t first = word_at(self, opener + 1), next = word_at(self, after(self, opener));
    return (first == '*' || first == '&') && (next == '(' || next == '[');
}

static void read_parentheses(splitter *self, outline *head, uint32_t position) {
    tsm_declaration *found = &head->found;
    const tsm_stretch list = inside(self, position);
    const bool follows_name = head->candidate == position || word_at(self, position - 1) == '>';
    if (head->class_key && head->class_key + 1 == position && !head->has_name) {
        head->candidate = 0; /* struct ALIGNED(16) name */
    } else if (is_nested_declarator(self, position)) {
        for (uint32_t i = list.begin; i < list.end; i = after(self, i))
            if (is_identifier_at(self, i)) head->candidate = i + 1;
        take_name(self, head);
    } else if (follows_name && head->candidate && !head->after_colon) {
        const bool is_value = tsm_word_is(self->program, word_at(self, list.begin), TSM_IS_NUMBER);
        if (found->kind == TSM_DECLARES_VARIABLE && !is_value) found->kind = TSM_DECLARES_FUNCTION;
        if (!is_value) found->name = head->candidate - 1;
        found->parameters = list;
        take_name(self, head);
    }
}

static uint32_t read_operator(splitter *self, outline *head, uint32_t position) {
    head->found.kind = TSM_DECLARES_FUNCTION;
    head->found.is_operator = head->has_name = true;
    head->found.name = position++;
    head->candidate = 0;
    if (word_at(self, position) == '(') position = after(self, position);
    while (position < head->end && word_at(self, position) != '(' && word_at(self, position) != ';')
        position = after(self, position);
    if (position >= head->end || !is_matched(self, position)) return position;
    head->found.parameters = inside(self, position);
    return after(self, position);
}

static void read_class_body(splitter *self, outline *head, uint32_t position) {
    take_name(self, head);
    head->found.kind = TSM_DECLARES_CLASS;
    head->found.body = inside(self, position);
    head->after_colon = false;
    const uint32_t second = word_at(self, head->class_key);
    const bool has_bare_values = word_at(self, head->class_key - 1) == TSM_WORD_ENUM &&
                                 second != TSM_WORD_CLASS && second != TSM_WORD_STRUCT;
    for (uint32_t i = position + 1; has_bare_values && i < head->found.body.end; i = after(self, i))
        if (is_identifier_at(self, i) &&
            (i == position + 1 || word_at(self, i - 1) == ',' ||
             tsm_code_token(self->program, i)->flags & TSM_TOKEN_STARTS_LINE))
            add_name(self, head, i);
}

/* Returns whether the braces end the declaration. */
static bool read_braces(splitter *self, outline *head, uint32_t position) {
    tsm_declaration *found = &head->found;
    if (found->kind == TSM_DECLARES_FUNCTION) {
        const bool starts_member = head->after_colon && (is_identifier_at(self, position - 1) ||
                                                         word_at(self, position - 1) == '>');
        if (!starts_member) found->body = inside(self, position);
        return !starts_member;
    }
    if (head->class_key && found->kind != TSM_DECLARES_CLASS)
        read_class_body(self, head, position);
    else
        take_name(self, head);
    return false;
}

static uint32_t read_word(splitter *self, outline *head, uint32_t position) {
    tsm_declaration *found = &head->found;
    const uint32_t word = word_at(self, position);
    if (word == TSM_WORD_OPERATOR) return read_operator(self, head, position);
    if (tsm_word_is(self->program, word, TSM_IS_ATTRIBUTE) && word_at(self, position + 1) == '(')
        return after(self, position + 1);
    found->is_kernel |= word == TSM_WORD_GLOBAL;
    found->is_constant |= word == TSM_WORD_CONST || word == TSM_WORD_CONSTEXPR;
    head->is_typedef |= word == TSM_WORD_TYPEDEF || word == TSM_WORD_USING;
    if (word >= TSM_WORD_CLASS && word <= TSM_WORD_ENUM && !head->class_key)
        head->class_key = position + 1;
    if (is_identifier_at(self, position) && !head->after_colon) head->candidate = position + 1;
    return position + 1;
}

/* Reads a token before any "=", and returns the next position. */
static uint32_t read_head_token(splitter *self, outline *head, uint32_t position) {
    const uint32_t word = word_at(self, position);
    if (tsm_word_is(self->program, word, TSM_IS_NAME)) return read_word(self, head, position);
    if (word == '<') return read_angles(self, head, position);
    if (word == '(' && is_matched(self, position)) read_parentheses(self, head, position);
    const bool is_function = head->found.kind == TSM_DECLARES_FUNCTION;
    if (word == TSM_WORD_SCOPE && !head->has_name && head->candidate &&
        (head->candidate == position || word_at(self, position - 1) == '>')) {
        const uint32_t next = position + 1 + (word_at(self, position + 1) == '~');
        const uint32_t follower = word_at(self, next + 1);
        const bool ends_name = follower == '(' || follower == '=' || follower == ';' ||
                               follower == '[' || follower == '{';
        if (ends_name || word_at(self, next) == TSM_WORD_OPERATOR)
            head->found.qualifier = word_at(self, head->candidate - 1);
    }
    const bool is_size = word == '[' && word_at(self, position + 1) != '[';
    if (is_function) {
        if (word == ':' || word == TSM_WORD_ARROW) head->candidate = 0;
    } else if (word == '=' || word == ',' || word == ':' || is_size) {
        take_name(self, head);
    }
    head->after_colon |= word == ':';
    head->in_initializer = word == '=';
    return after(self, position);
}

static uint32_t read_initializer_token(splitter *self, outline *head, uint32_t position) {
    const uint32_t word = word_at(self, position);
    if (word == '<' && is_identifier_at(self, position - 1)) {
        const uint32_t end = tsm_after_angles(self->program, position, head->end, &self->searched);
        if (end) return end;
    }
    head->in_initializer = word != ',';
    return after(self, position);
}

/* Reads up to the declaration's ";" or to the end of its function's body. */
static void read_outline(splitter *self, outline *head) {
    tsm_declaration *found = &head->found;
    uint32_t position = found->code.begin;
    bool is_done = false;
    while (position < head->end && !is_done) {
        const uint32_t word = word_at(self, position);
        if (word == ';') {
            if (found->kind != TSM_DECLARES_FUNCTION) take_name(self, head);
            is_done = true;
            position++;
        } else if (head->in_initializer) {
            position = read_initializer_token(self, head, position);
        } else if (word == '{' && is_matched(self, position)) {
            is_done = read_braces(self, head, position);
            position = after(self, position);
        } else {
            position = read_head_token(self, head, position);
        }
    }
    found->code.end = position < head->end ? position : head->end;
    /* Brackets that cross, from the arms of an #if, may reach past the scope. */
    if (found->body.end > found->code.end) found->body = (tsm_stretch){0};
    if (found->parameters.end > found->code.end) found->parameters = (tsm_stretch){0};
}

/* Such as REGISTER_OP(add) on a line of its own, whose header is missing. */
static bool is_unknown_macro(const splitter *self, uint32_t position, uint32_t end) {
    const tsm_word *word = tsm_word_at(self->program, word_at(self, position));
    const uint32_t next = after(self, position + 1);
    if (!is_identifier_at(self, position) || word_at(self, position + 1) != '(' || next >= end ||
        word->parameter || word->traits & (TSM_IS_STEERING | TSM_IS_DEVICE))
        return false;
    for (size_t i = 0; i < word->length; i++)
        if (islower((unsigned char)word->text[i])) return false;
    return tsm_code_token(self->program, next)->flags & TSM_TOKEN_STARTS_LINE &&
           tsm_word_is(self->program, word_at(self, next), TSM_IS_NAME);
}

static void settle_kind(const splitter *self, outline *head) {
    tsm_declaration *found = &head->found;
    const uint32_t start = found->code.begin, first = word_at(self, start);
    const uint32_t keyword = start + (first == TSM_WORD_EXTERN);
    if (word_at(self, keyword) == TSM_WORD_TEMPLATE && word_at(self, keyword + 1) != '<')
        found->kind = TSM_DECLARES_INSTANCE;
    else if (head->is_typedef && found->kind != TSM_DECLARES_CLASS)
        found->kind = TSM_DECLARES_ALIAS;
    else if (head->class_key && head->class_key + 2 == found->code.end)
        found->kind = TSM_DECLARES_CLASS; /* struct name; */
    else if (!head->has_name)
        found->kind = TSM_DECLARES_OTHER;
}

static void split_scope(splitter *self, tsm_stretch scope, uint32_t parent, bool is_class);

static void split_inner_scope(splitter *self, tsm_stretch scope, uint32_t parent, bool is_class) {
    self->depth++;
    split_scope(self, scope, parent, is_class);
    self->depth--;
}

static void add_part(splitter *self, tsm_stretch code, uint32_t space) {
    tsm_program *program = self->program;
    const uint32_t part = add_declaration(
        self, (tsm_declaration){TSM_DECLARES_PART, code, .name = code.begin, .parent = space});
    if (!part || !space) return;
    program->declarations.items[part - 1].next_part =
        program->declarations.items[space - 1].next_part;
    program->declarations.items[space - 1].next_part = part;
}

/* The position of the "{" if a namespace or a linkage block starts here, or else 0. */
static uint32_t find_namespace_brace(const splitter *self, uint32_t position, uint32_t end) {
    if (word_at(self, position) == TSM_WORD_EXTERN) {
        const bool is_linkage =
            tsm_word_is(self->program, word_at(self, position + 1), TSM_IS_STRING);
        return is_linkage && word_at(self, position + 2) == '{' ? position + 2 : 0;
    }
    position += word_at(self, position) == TSM_WORD_INLINE;
    if (word_at(self, position) != TSM_WORD_NAMESPACE) return 0;
    for (; position < end && word_at(self, position) != ';'; position = after(self, position))
        if (word_at(self, position) == '{') return position;
    return 0;
}

static uint32_t read_namespace(splitter *self, outline *head, uint32_t brace) {
    tsm_declaration *found = &head->found;
    found->code.end = brace + 1;
    if (!is_matched(self, brace) || after(self, brace) > head->end) {
        add_part(self, found->code, found->parent);
        return brace + 1;
    }
    for (uint32_t i = found->code.begin; i < brace; i = after(self, i))
        if (is_identifier_at(self, i)) add_name(self, head, i);
    found->kind = TSM_DECLARES_NAMESPACE;
    const uint32_t space = add_declaration(self, *found), end = after(self, brace);
    split_inner_scope(self, inside(self, brace), space, false);
    add_part(self, (tsm_stretch){end - 1, end}, space);
    return end;
}

static uint32_t read_statement(splitter *self, outline *head, tsm_declaration_kind kind) {
    uint32_t position = head->found.code.begin;
    while (position < head->end && word_at(self, position) != ';') position = after(self, position);
    head->found.kind = kind;
    head->found.code.end = position < head->end ? position + 1 : head->end;
    add_declaration(self, head->found);
    return head->found.code.end;
}

static uint32_t read_ordinary(splitter *self, outline *head) {
    tsm_declaration *found = &head->found;
    read_outline(self, head);
    settle_kind(self, head);
    if (found->kind == TSM_DECLARES_FUNCTION) mark_local(self, found->code);
    const uint32_t number = add_declaration(self, *found), next_token = self->next_token;
    const bool has_members = found->kind == TSM_DECLARES_CLASS && found->body.begin &&
                             word_at(self, head->class_key - 1) != TSM_WORD_ENUM;
    if (has_members && self->depth < DEEPEST_SCOPE) {
        self->next_token = self->program->code.items[found->body.begin - 1].tokens.end;
        self->searched = 0;
        split_inner_scope(self, found->body, number, true);
        self->next_token = next_token;
    }
    return found->code.end;
}

/* Returns the position after the declaration. */
static uint32_t read_declaration(splitter *self, outline *head) {
    const uint32_t start = head->found.code.begin, first = word_at(self, start);
    const uint32_t brace = find_namespace_brace(self, start, head->end);
    if (brace && brace < head->end && !head->found.is_member && self->depth < DEEPEST_SCOPE)
        return read_namespace(self, head, brace);
    if (first == TSM_WORD_STATIC_ASSERT) return read_statement(self, head, TSM_DECLARES_ASSERTION);
    if (first == TSM_WORD_USING && word_at(self, start + 1) == TSM_WORD_NAMESPACE)
        return read_statement(self, head, TSM_DECLARES_USING_NAMESPACE);
    head->is_typedef = first == TSM_WORD_NAMESPACE;
    if (head->found.is_member || !is_unknown_macro(self, start, head->end))
        return read_ordinary(self, head);
    head->found.kind = TSM_DECLARES_OTHER;
    head->found.code.end = after(self, start + 1);
    add_declaration(self, head->found);
    return head->found.code.end;
}

/* A ";" or a body alone, from another arm of an #if, belongs to the declaration before it. */
static void extend(splitter *self, uint32_t number, uint32_t end) {
    tsm_declaration *earlier = &self->program->declarations.items[number - 1];
    earlier->code.end = end;
    earlier->tokens.end = self->next_token = self->program->code.items[end - 1].tokens.end;
}

static void split_scope(splitter *self, tsm_stretch scope, uint32_t parent, bool is_class) {
    const tsm_program *program = self->program;
    uint32_t previous = 0;
    for (uint32_t position = scope.begin; position < scope.end && !self->failed;) {
        const uint32_t word = word_at(self, position), next = after(self, position);
        if (is_class && tsm_word_is(program, word, TSM_IS_ACCESS)) {
            self->next_token = program->code.items[position + 1].tokens.end;
            position += 2;
            previous = 0;
        } else if (word == ';' || word == '{') {
            if (previous && next <= scope.end) extend(self, previous, next);
            self->next_token = program->code.items[next - 1].tokens.end;
            position = next;
        } else if (word == '}' && !is_class) {
            add_part(self, (tsm_stretch){position, next}, parent);
            position = next;
            previous = 0;
        } else {
            outline head = {.found = {TSM_DECLARES_VARIABLE,
                                      {position},
                                      .name = position,
                                      .parent = parent,
                                      .is_member = is_class},
                            .end = scope.end};
            previous = (uint32_t)program->declarations.count + 1;
            position = read_declaration(self, &head);
            if (head.found.kind == TSM_DECLARES_NAMESPACE) previous = 0;
        }
    }
}

bool tsm_split_declarations(tsm_program *program) {
    splitter self = {program};
    split_scope(&self, (tsm_stretch){0, (uint32_t)program->code.count}, 0, false);
    return !self.failed;
}

/* `unsigned int` and `const Pair` declare no name; `Pair pair`, `T *data` and `typename T` do. */
static bool declares_name(const tsm_program *program, tsm_stretch item, uint32_t position) {
    if (position == item.begin || !tsm_is_identifier(program, tsm_code_word(program, position)))
        return false;
    const uint32_t before = tsm_code_word(program, position - 1);
    if (before == TSM_WORD_SCOPE) return false;
    if (before == TSM_WORD_TYPENAME || before == TSM_WORD_CLASS) return true;
    for (uint32_t i = item.begin; i < position; i++)
        if (!tsm_word_is(program, tsm_code_word(program, i), TSM_IS_QUALIFIER)) return true;
    return false;
}

bool tsm_next_list_item(tsm_list_reader *reader, tsm_list_item *item) {
    const tsm_program *program = reader->program;
    uint32_t position = reader->rest.begin, last = position, equals = 0;
    if (position >= reader->rest.end) return false;
    while (position < reader->rest.end && tsm_code_word(program, position) != ',') {
        const uint32_t word = tsm_code_word(program, position);
        uint32_t next = 0;
        if (word == '=' && !equals) equals = position;
        const bool is_nested = word == '(' && tsm_code_word(program, position + 1) == '*';
        if (is_nested && !equals) last = tsm_code_after(program, position) - 2;
        if (word != '[' && (word != '(' || last + 2 != position) && !is_nested && !equals)
            last = position;
        if (word == '<' && tsm_word_is(program, tsm_code_word(program, position - 1), TSM_IS_NAME))
            next = tsm_after_angles(program, position, reader->rest.end, &reader->searched);
        position = next ? next : tsm_code_after(program, position);
    }
    if (position > reader->rest.end) position = reader->rest.end;
    *item = (tsm_list_item){{reader->rest.begin, equals ? equals : position}};
    if (equals) item->initial = (tsm_stretch){equals + 1, position};
    if (declares_name(program, item->code, last)) item->name = last + 1;
    reader->rest.begin = position + 1;
    return true;
}

const tsm_declaration *tsm_next_declaration(const tsm_program *program, uint32_t *naming) {
    if (!*naming) return NULL;
    const tsm_declared_word *found = &program->namings.items[*naming - 1];
    *naming = found->earlier;
    return &program->declarations.items[found->declaration];
}
