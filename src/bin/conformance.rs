use cruller_conformance::main;
