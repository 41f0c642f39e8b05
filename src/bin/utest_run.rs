use cruller_utests::runner::main;
