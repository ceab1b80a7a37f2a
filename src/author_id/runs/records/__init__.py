"""The stored records of runs and nodes, which commands read without importing Kedro."""
