use cruller_utests::demo::main;
