\\ Derive a binary curve whose number of points is twice a prime, and print it as a curve file:
\\
\\     echo 'derive(270)' | gp -q -f examples/derive_curve.gp
\\
\\ Each parameter is the first that will do, so nothing is left to choose.

number(e) = subst(e.pol, variable(e.pol), 2);
element(n, t) = subst(Pol(binary(n)), 'x, t) + 0 * t;

\\ The irreducible trinomial, or else pentanomial, with the lowest exponents.
exponents(m) =
{
  my(good = v -> polisirreducible(Mod(1, 2) * vecsum(['x^e | e <- v])));
  for (i = 1, m - 1, if (good([m, i, 0]), return([m, i, 0])));
  for (i = 3, m - 1, for (j = 2, i - 1, for (k = 1, j - 1,
    if (good([m, i, j, k, 0]), return([m, i, j, k, 0])))));
}

derive(m) =
{
  my(v = exponents(m), t = ffgen(Mod(1, 2) * vecsum(['t^e | e <- v])));
  my(a = t^0, b = 1, x = 0, E, n, ys = [], G);
  while (trace(a) == 0, a *= t);  \\ A trace of 1 makes the count twice an odd number.
  until (isprime(n), b++; E = ellinit([1, a, 0, 0, element(b, t)]); n = ellcard(E) / 2);
  until (#ys, x++; ys = ellordinate(E, element(x, t)));
  G = ellmul(E, [element(x, t), element(vecmin(apply(number, ys)), t)], 2);
  print("polynomial = ", v);
  printf("a = \"%x\"\nb = \"%x\"\n", number(a), b);
  printf("gx = \"%x\"\ngy = \"%x\"\n", number(G[1]), number(G[2]));
  printf("order = \"%x\"\ncofactor = 2\n", n);
}
