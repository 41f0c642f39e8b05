use cruller_utests::random::main;
