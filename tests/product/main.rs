//! Tests of the built product, used as a user would use it. They need `./x build` first.

mod beignet;
mod chips;
mod clients;
mod compile;
mod compiler_process;
mod demo;
mod doctor;
mod drivers;
mod faults;
mod forms;
mod host_process;
mod identity;
mod installation;
mod intel;
mod media_driver;
mod mesa;
mod piglit;
mod reference;
mod run;
mod runtime;
mod shared_functions;
mod stress;
mod suites;
mod support;
mod timing;
mod utest_run;
