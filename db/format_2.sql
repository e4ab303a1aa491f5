-- Turns format 1 into format 2. Format 1's script describes the columns that are not described
-- here. tsm_checksum() is db/checksum.h over a row's values, and is defined by db/connection.c.

-- How a result was verified: see tsm_provenance in db/db.h. It is '' for results of format 1.
ALTER TABLE trial ADD COLUMN checked TEXT NOT NULL DEFAULT '';
-- Trials of one problem that ran the same code with the same launch share this. 0 is unknown.
ALTER TABLE trial ADD COLUMN identity INTEGER NOT NULL DEFAULT 0;
CREATE INDEX trial_failure ON trial (config) WHERE origin = 'measured'
    AND status IN ('wrong_result', 'crashed', 'timeout', 'launch_failed');

-- What a spec allowed when it was last tuned (db/rules.h). A winner obeys the latest row of its
-- kernel that shares its architecture, its hash or its spec's path.
CREATE TABLE rules (
    kernel TEXT NOT NULL,
    arch TEXT NOT NULL,
    hash TEXT NOT NULL,
    spec_path TEXT NOT NULL,
    former_hash TEXT NOT NULL, -- what release 0.1 made of the same spec, or ''
    text TEXT NOT NULL,
    updated INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    UNIQUE (kernel, arch, hash, spec_path)
);

-- One binary, verified at one shape without being timed. Winners that share the binary share these.
CREATE TABLE probe (
    kernel TEXT NOT NULL,
    arch TEXT NOT NULL,
    hash TEXT NOT NULL,
    config TEXT NOT NULL,
    code INTEGER NOT NULL, -- the binary's checksum, or 0 for a failure of any binary
    shape TEXT NOT NULL,
    outcome TEXT NOT NULL, -- passed, unproven, skipped or failed (db/range.h)
    elements INTEGER NOT NULL, -- of the largest buffer
    large_buffers INTEGER NOT NULL, -- a bit for each buffer of 2^31 elements or more
    checked TEXT NOT NULL,
    message TEXT NOT NULL,
    updated INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    UNIQUE (kernel, arch, hash, config, code, shape)
);
CREATE INDEX probe_failure ON probe (config) WHERE outcome = 'failed';

-- A problem may now have several winners, so the table is made anew.
ALTER TABLE winner RENAME TO winner_1;
CREATE TABLE winner (
    problem_id INTEGER NOT NULL REFERENCES problem,
    config TEXT NOT NULL,
    time_us REAL NOT NULL,
    low_us REAL,
    high_us REAL,
    samples INTEGER NOT NULL,
    registers INTEGER,
    scalar_registers INTEGER,
    spill_bytes INTEGER,
    shared_bytes INTEGER,
    occupancy REAL,
    compiler TEXT NOT NULL,
    driver TEXT NOT NULL,
    method TEXT NOT NULL,
    origin TEXT NOT NULL,
    verified INTEGER NOT NULL,
    raced INTEGER NOT NULL,
    exact_only INTEGER NOT NULL,
    stale INTEGER NOT NULL,
    doubted INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    default_config TEXT,
    default_time_us REAL,
    names BLOB,
    default_names BLOB,
    recipe_id INTEGER REFERENCES content,
    code_id INTEGER REFERENCES content,
    default_code_id INTEGER REFERENCES content,
    ties TEXT NOT NULL,
    -- 0: the best; 1: the best plain launch, where the best is none. 2 and 3 are the same by the
    -- sustained time, and 4 and 5 by the energy.
    kind INTEGER NOT NULL,
    checked TEXT NOT NULL, -- a winner with '' has no range
    arguments TEXT NOT NULL, -- a hash of the spec's arguments, or ''
    rules_checksum INTEGER NOT NULL, -- of the rules under which it won, or 0
    weak_check TEXT NOT NULL, -- what wrong output the verification would pass, or ''
    region TEXT NOT NULL, -- the shapes at which it is preferred to the nearest winner, or ''
    metrics TEXT NOT NULL, -- NAME=VALUE,... (tuner/model/metrics.h)
    checksum INTEGER NOT NULL, -- of all that decides a lookup, with the problem's key but its hash
    UNIQUE (problem_id, kind)
);
INSERT INTO winner SELECT winner_1.*, 0, '', '', 0, '', '', '',
    tsm_checksum(kernel, shape, arch, device, compute_units, config, code_id, names,
                 winner_1.default_config, default_code_id, default_names, recipe_id, time_us,
                 shared_bytes, verified, exact_only, stale, 0, '', '', '')
    FROM winner_1 JOIN problem ON problem.id = problem_id;
DROP TABLE winner_1;

CREATE INDEX winner_recipe ON winner (recipe_id);
CREATE INDEX winner_code ON winner (code_id);
CREATE INDEX winner_default_code ON winner (default_code_id);

CREATE TRIGGER winner_replaced AFTER UPDATE OF recipe_id, code_id, default_code_id ON winner BEGIN
    DELETE FROM content WHERE id IN (old.recipe_id, old.code_id, old.default_code_id)
        AND NOT EXISTS (SELECT 1 FROM winner WHERE recipe_id = content.id OR code_id = content.id
                                                   OR default_code_id = content.id);
END;

CREATE TRIGGER winner_deleted AFTER DELETE ON winner BEGIN
    DELETE FROM content WHERE id IN (old.recipe_id, old.code_id, old.default_code_id)
        AND NOT EXISTS (SELECT 1 FROM winner WHERE recipe_id = content.id OR code_id = content.id
                                                   OR default_code_id = content.id);
END;
