// One simulation for both packages, which spares a second build of Verilator's runtime.
module both_packages;
  package_test arithmetic ();
  lockstep_test lockstep ();
  // The example of docs/signoff.md, which checks itself.
  in_lockstep docs_in_lockstep ();
endmodule
