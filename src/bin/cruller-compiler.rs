use cruller_backend::process::main;
