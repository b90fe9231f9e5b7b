//! The GEO tools through `/mcp`. The property tests compare them with the brute-force `model`.

mod answers;
mod desk;
mod exports;
mod filters;
mod generate;
mod model;
mod paging;
mod refusals;
mod rollups;
mod tenancy;
mod upgrade;
mod watching;
