use cruller_mesa::main;
