-- Where a table lay when it was pointed elsewhere (catalog/partitions/former_homes.h). In the partitions that use such
-- a descriptor, a NULL location or place is relative to this row's, not to the table's.
CREATE TABLE former_homes (
    descriptor_id INTEGER PRIMARY KEY REFERENCES descriptors (id) ON DELETE CASCADE,
    table_id INTEGER NOT NULL,
    location TEXT NOT NULL, -- ends in a slash
    place TEXT NOT NULL -- empty if the location names no folder
) STRICT;
CREATE INDEX former_homes_by_table ON former_homes (table_id);
CREATE INDEX former_homes_by_place ON former_homes (place, table_id);
