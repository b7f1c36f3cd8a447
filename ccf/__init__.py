"""CCF's methods as a plain library. Only `ccf.site` and `ccf.cli` know Django."""
