#include "tuner/explain/code/order.h"

#include <stdlib.h>

#define NONE UINT32_MAX

/* Edge 2 * i + k is the k-th that leaves instruction i. */
typedef struct node {
    uint32_t next[2];
    uint32_t first_edge_in, other_edge_in[2]; /* a list of the edges that share an end */
    uint32_t depth;                           /* the loops that it is in */
    uint32_t mark, visits;
} node;

typedef struct graph {
    node *nodes;
    uint32_t count, *stack;
    tsm_rank *ranks;
} graph;

static void link_nodes(graph *self, const tsm_kernel_code *code) {
    for (uint32_t i = 0; i < self->count; i++) self->nodes[i].first_edge_in = NONE;
    for (uint32_t i = 0; i < self->count; i++) {
        const tsm_instruction *instruction = &code->instructions[i];
        const bool leaves =
            instruction->opcode == TSM_OP_BRANCH || instruction->opcode == TSM_OP_EXIT;
        node *own = &self->nodes[i];
        own->next[0] = instruction->opcode == TSM_OP_BRANCH ? (uint32_t)instruction->target : NONE;
        own->next[1] = leaves && !instruction->guard.kind ? NONE : i + 1;
        for (uint32_t k = 0; k < 2; k++) {
            if (own->next[k] == NONE) continue;
            own->other_edge_in[k] = self->nodes[own->next[k]].first_edge_in;
            self->nodes[own->next[k]].first_edge_in = 2 * i + k;
        }
    }
}

/* Reverse postorder. What is visited first ranks last, so a loop's exits are. */
static void rank_nodes(graph *self) {
    for (uint32_t i = 0; i < self->count; i++) {
        node *own = &self->nodes[i];
        own->visits = 0;
        self->ranks[i].rank = NONE;
        const uint32_t first = own->next[0], second = own->next[1];
        if (first == NONE || second == NONE) continue;
        if (self->nodes[second].depth >= self->nodes[first].depth) continue;
        own->next[0] = second;
        own->next[1] = first;
    }
    uint32_t height = 1, rank = self->count;
    self->stack[0] = 0;
    while (height) {
        node *top = &self->nodes[self->stack[height - 1]];
        if (top->visits == 2) {
            self->ranks[self->stack[--height]].rank = --rank;
            continue;
        }
        const uint32_t next = top->next[top->visits++];
        if (next != NONE && !self->nodes[next].visits) self->stack[height++] = next;
    }
}

/* Calls `source` the start of each edge into a node, from code that can be reached. */
#define FOR_EDGES_INTO(self, end, source)                                                          \
    for (uint32_t edge = (self)->nodes[end].first_edge_in, source;                                 \
         (source) = edge / 2, edge != NONE; edge = (self)->nodes[source].other_edge_in[edge % 2])  \
        if ((self)->ranks[source].rank != NONE)

/* Deepens all that leads back to `head` from ranks above it. */
static void deepen_loop(graph *self, uint32_t head) {
    uint32_t height = 1;
    self->stack[0] = head;
    self->nodes[head].mark = head + 1;
    while (height) {
        const uint32_t end = self->stack[--height];
        self->nodes[end].depth++;
        FOR_EDGES_INTO(self, end, source) {
            if (self->nodes[source].mark == head + 1) continue;
            if (self->ranks[source].rank < self->ranks[head].rank) continue;
            self->nodes[source].mark = head + 1;
            self->stack[height++] = source;
        }
    }
}

static size_t number_loops(graph *self) {
    uint32_t loops = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        tsm_rank *own = &self->ranks[i];
        own->loop = own->loop_end = 0;
        FOR_EDGES_INTO(self, i, source) {
            const uint32_t rank = self->ranks[source].rank;
            if (rank < own->rank) continue;
            if (!own->loop) own->loop = ++loops;
            if (rank > own->loop_end) own->loop_end = rank;
        }
    }
    return loops;
}

tsm_rank *tsm_code_rank(const tsm_kernel_code *code, size_t *loop_count) {
    const size_t count = code->count;
    graph self = {calloc(count, sizeof(node)), (uint32_t)count, calloc(count, sizeof(uint32_t)),
                  calloc(count, sizeof(tsm_rank))};
    if (self.nodes && self.stack && self.ranks) {
        link_nodes(&self, code);
        rank_nodes(&self);
        number_loops(&self);
        for (uint32_t i = 0; i < count; i++)
            if (self.ranks[i].loop) deepen_loop(&self, i);
        rank_nodes(&self);
        *loop_count = number_loops(&self);
    } else {
        free(self.ranks);
        self.ranks = NULL;
    }
    free(self.nodes);
    free(self.stack);
    return self.ranks;
}
