CREATE TABLE state (value TEXT NOT NULL);

-- Notes and attachments. The signature tells whether a file has changed since it was read.
CREATE TABLE files (path TEXT PRIMARY KEY, key TEXT NOT NULL, signature TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX files_by_key ON files (key);

-- The `.tyl/` folders of checkouts, whose notes are here under their whole paths.
CREATE TABLE layers (folder TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE notes (
    path TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    project TEXT NOT NULL,
    created TEXT NOT NULL,
    modified INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    unanchored INTEGER NOT NULL,
    facets TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX notes_by_type ON notes (type, created, modified, facets);
CREATE INDEX notes_by_project ON notes (project, type, created, modified, facets);
CREATE INDEX notes_pinned ON notes (path) WHERE pinned;
CREATE INDEX notes_unanchored ON notes (project) WHERE unanchored;

-- What leads to a note. kind: title, alias, person, gist, heard, file, glob, trigger, problem, link, or the relation that a link is in.
CREATE TABLE keys (kind TEXT NOT NULL, key TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (kind, key, path)) WITHOUT ROWID;
CREATE INDEX keys_by_path ON keys (path);
