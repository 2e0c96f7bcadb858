CREATE TABLE records (
  position INTEGER PRIMARY KEY,
  kind     TEXT NOT NULL,
  id       TEXT NOT NULL,
  body     BLOB NOT NULL,
  UNIQUE (kind, id)
);

CREATE TABLE counters (
  prefix TEXT PRIMARY KEY,
  last   INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE operations (
  seq   INTEGER PRIMARY KEY AUTOINCREMENT,
  at    INTEGER NOT NULL,
  actor TEXT NOT NULL,
  name  TEXT NOT NULL
);

CREATE TABLE changes (
  operation INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
  kind      TEXT NOT NULL,
  id        TEXT NOT NULL,
  before    BLOB,
  after     BLOB
);
CREATE INDEX changes_by_operation ON changes (operation);

CREATE TABLE entries (
  session TEXT NOT NULL,
  idx     INTEGER NOT NULL,
  shown   BLOB NOT NULL,
  whole   BLOB,
  PRIMARY KEY (session, idx)
);

CREATE TABLE blobs (
  key  TEXT PRIMARY KEY,
  data BLOB NOT NULL
)
