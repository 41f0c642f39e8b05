use cruller_benches::main;
