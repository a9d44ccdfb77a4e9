-- Renaming or dropping a column finds its constraints and grants without reading those of the others.
CREATE INDEX constraints_by_column ON constraints (table_id, column_name);
DROP INDEX constraints_by_parent;
CREATE INDEX constraints_by_parent ON constraints (parent_id, parent_column) WHERE parent_id IS NOT NULL;
CREATE INDEX privileges_by_column ON privileges (table_id, column_name) WHERE column_name IS NOT NULL;
