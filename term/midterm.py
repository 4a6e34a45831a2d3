"""The questions and marking of the specimen midterm, on chapters 1 to 6."""

import mlecourse as mle
from mlecourse.exercises import Parameter, Recipe

RECIPES = [
    Recipe(
        "chains",
        "Chains of failures",
        "When a firm fails it may bring down its suppliers, and they theirs. Each failure directly "
        "causes $<theta>$ others on average. We count the firms in each chain of failures, "
        "including the first.",
        "exp(-theta * x) * (theta * x)^(x - 1) / x!",
        (1, None),
        [Parameter("theta", (0, 1), typical=(0.45, 0.6))],
        discrete=True,
        of="exp(-theta)",
        further=["function"],
    )
]

men = mle.datasets.load("young_men").query("year == 1987")
short = mle.Linear("lwage ~ exper", men).fit()
middle = mle.Linear("lwage ~ exper + educ", men).fit()
long = mle.Linear("lwage ~ exper + educ + union + married", men).fit()
regressions = mle.compare({"A": short, "B": middle, "C": long}, digits=4)

statements, solutions = {}, {}

solutions["chains.loglik"] = r"""
- Adds the logarithms of the probabilities over the sample. **[1]**
- Has $-\theta\sum x_i$, and $(\sum x_i - n)\ln\theta$ or $\sum(x_i - 1)\ln\theta$. To write the
  latter as $(\sum x_i - 1)\ln\theta$ loses this mark, even after a right line. **[1]**
"""

solutions["chains.estimator"] = """
- Sets the score to zero. **[1]**
- The answer. **[1]**
"""

statements["chains.curvature"] = r"""
Hence show that $\hat\theta$ is the global maximum, if some chain has more than one firm.
"""
solutions["chains.curvature"] = r"""
- The second derivative. **[1]**
- Since $\sum x_i > n$, it is negative at *every* $\theta$, so $\ell$ is strictly concave. Checking
  the sign only at $\hat\theta$ needs the remark that the score has no other zero. **[1]**
"""

statements["chains.function"] = """
(It is the probability that a failure spreads no further.) Name the property that you use.
"""
solutions["chains.function"] = r"""
- The formula, or $e^{-\hat\theta}$ with a reference to (c). A number alone earns nothing. **[1]**
- Names invariance. “Plugging in” is not enough. **[1]**
"""

statements["chains.boundary"] = r"""
Now allow $0 \le \theta < 1$, with $0^0 = 1$. In a different sample, all $n$ chains have just one
firm. Write down the likelihood, and find the estimate. What becomes of the first-order condition,
and why?
"""
solutions["chains.boundary"] = r"""
- $L(\theta) = e^{-n\theta}$, or $\ell(\theta) = -n\theta$. **[1]**
- This falls throughout, so $\hat\theta = 0$. No mark for only putting $\bar x = 1$ into (c).
  **[1]**
- It has no solution, since the score is $-n$, and need not hold at a maximum on the boundary. No
  mark without the boundary. **[1]**
"""

statements["chains.meaning"] = r"""
In a third sample, $\ell(0.5) - \ell(0.2) = 2.2$. An analyst concludes that “$\theta$ is nine times
as likely to be 0.5 as to be 0.2”. Where does the nine come from, and what should the analyst have
said?
"""
solutions["chains.meaning"] = r"""
- $L(0.5)/L(0.2) = e^{2.2} = 9.03$. **[1]**
- *The data* are nine times as probable if $\theta = 0.5$ as if $\theta = 0.2$. Or: the likelihood
  is not a probability distribution over $\theta$. No mark for only rewording the claim as “the
  likelihood is nine times higher”. **[1]**
"""

statements["outages"] = r"""
The gaps between outages of a bank's payment system are independent, with the density
$\theta e^{-\theta x}$ for $x \ge 0$. The maximum likelihood estimator from $n$ gaps with the sum
$S$ is $\hat\theta = n/S$, and $2\theta S$ has the $\chi^2$ distribution with $2n$ degrees of
freedom. Ten gaps have been recorded, and they add up to 420 days.
"""

statements["outages.pivot"] = r"""
Say why $2\theta S$ is a pivot. Use it to derive a 95% confidence interval for $\theta$ with equal
tails, and calculate the interval.
"""
solutions["outages.pivot"] = r"""
- It is a function of the data and $\theta$ whose distribution does not depend on $\theta$. “Its
  distribution is known” is not enough. **[1]**
- $\Pr(c_1 \le 2\theta S \le c_2) = 0.95$, rearranged to give $c_1/(2S)$ and $c_2/(2S)$. **[1]**
- Uses 20 degrees of freedom: $c_1 = 9.591$ and $c_2 = 34.170$. **[1]**
- 0.0114 to 0.0407 outages a day. **[1]**
"""

statements["outages.mean"] = r"""
Estimate the mean gap, and give a 95% interval for it.
"""
solutions["outages.mean"] = r"""
- $1/\hat\theta = 42.0$ days. **[1]**
- Takes reciprocals of the limits: 24.6 to 87.6 days. **[1]**
"""

statements["outages.quarter"] = r"""
Estimate the probability that the next 90 days pass with no outage, and give a 95% interval for it.
"""
solutions["outages.quarter"] = r"""
- The probability is $e^{-90\theta}$. Its complement loses this mark, and is followed through.
  **[1]**
- The estimate is 0.117. **[1]**
- Transforms the limits of (a): 0.0257 to 0.358. **[1]**
"""

statements["outages.claims"] = r"""
Say whether each of these is justified, with a reason.

(i) “At 95% confidence, the data are compatible with the supplier's promise of a mean gap of 75
days.”

(ii) “About 95% of future gaps will fall in the interval of (b).”

(iii) “The true mean gap has a probability of 0.95 of lying between the two numbers found in (b).”
"""
solutions["outages.claims"] = r"""
No mark for a verdict without a reason.

- (i) Yes: 75 is inside the interval of (b), though far above the estimate. **[1]**
- (ii) No: the interval is for the mean, and single gaps vary far more. **[1]**
- (iii) No: the mean is fixed, and is inside or not. The 95% is the share of repeated samples whose
  interval covers it. **[1]**
"""

statements["outages.bias"] = r"""
For $n \ge 2$, $\operatorname{E}[1/S] = \theta/(n - 1)$. Find the bias of $\hat\theta$, and
calculate an unbiased estimate of $\theta$.
"""
solutions["outages.bias"] = r"""
- $\operatorname{E}\hat\theta = n\theta/(n - 1)$, so the bias is $\theta/(n - 1)$, or $\theta/9$.
  **[1]**
- $(n - 1)/S = 0.0214$. The number is needed. **[1]**
"""

statements["wages"] = f"""
The table shows three regressions for {len(men)} young American men in 1987. The outcome `lwage` is
the logarithm of the wage, `exper` and `educ` are years of work and of schooling, and `union` and
`married` are dummies. The row `sigma2` is the maximum likelihood estimate of the errors' variance.

```text
{regressions}
```
"""

statements["wages.derive"] = r"""
Suppose that $y = X\beta + \varepsilon$, where $X$ is a fixed $n \times k$ matrix of full column
rank, and the errors are independent $N(0, \sigma^2)$. Write down the log-likelihood. Explain why
the maximum likelihood estimator of $\beta$ is that of least squares, and derive the estimators of
$\beta$ and $\sigma^2$. You need not check the second-order conditions.
"""
solutions["wages.derive"] = r"""
- $\ell = -\frac n2\ln 2\pi - \frac n2\ln\sigma^2 - (y - X\beta)^\top(y - X\beta)/(2\sigma^2)$.
  **[1]**
- $\beta$ enters only through the sum of squares, with a negative sign, so at any $\sigma^2$ the
  best $\beta$ minimises that sum. No mark for only asserting that the two are the same. **[1]**
- Differentiates to $X^\top(y - X\hat\beta) = 0$, so $\hat\beta = (X^\top X)^{-1}X^\top y$. No
  mark for quoting it. **[1]**
- $\partial\ell/\partial\sigma^2 = -n/(2\sigma^2) + \text{SSR}/(2\sigma^4)$, or the like in
  $\sigma$. **[1]**
- $\hat\sigma^2 = \text{SSR}/n$, even if only quoted. **[1]**
"""

statements["wages.union"] = """
Interpret the coefficient of `union` in C, in terms of the wage itself. Give one reason why it may
not be what a man would gain by joining a union.
"""
solutions["wages.union"] = r"""
- Members' wages are $e^{0.0896} - 1 = 9.37\%$ higher. Accept 8.96%, or “about 9%”. **[1]**
- The comparison is between men with the same experience, schooling and marital status. Accept
  “other things equal”. **[1]**
- Any omitted factor that goes with both membership and pay, such as industry or ability, or the
  choice of who joins. “Correlation is not causation” alone earns nothing. **[1]**
"""

statements["wages.schooling"] = """
Find a 95% interval for the coefficient of `educ` in C, stating the exact distribution on which it
rests. Hence find a 95% interval for the percentage by which the wage differs between two men who
are alike in the other regressors, if one has four more years of schooling.
"""
solutions["wages.schooling"] = r"""
- The $t$ distribution with $545 - 5 = 540$ degrees of freedom, whose quantile is about 1.96.
  “Normal” alone loses this mark, and no other. **[1]**
- $0.0855 \pm 1.96 \times 0.0132$, which is 0.0596 to 0.111. **[1]**
- Multiplies both limits by four: 0.239 to 0.445, even if these are then given as percentages.
  **[1]**
- Takes $e^{\text{limit}} - 1$: 26.9% to 56.1%. **[1]**
"""

statements["wages.variance"] = """
Find the sum of squared residuals of C. Give, as a fraction, the factor that turns its `sigma2` into
the unbiased estimate. Explain, without algebra, why the maximum likelihood estimator is too small
on average.
"""
solutions["wages.variance"] = r"""
- $\text{SSR} = 545 \times 0.1882 = 103$. **[1]**
- $n/(n - k) = 545/540$. No mark for 545/541, which forgets the constant. **[1]**
- The coefficients are chosen to make the residuals small, so their sum of squares is below that of
  the true errors. Accept “fitting uses up degrees of freedom”, but not just “it divides by $n$”.
  **[1]**
"""

statements["wages.experience"] = f"""
A journalist reads A as showing that experience lowers wages. Use a 95% interval to say what B shows
about experience. In this sample, `exper` and `educ` have a correlation of
${men["exper"].corr(men["educ"]):.2f}$. Explain why the slope in A is lower than that in B.
"""
solutions["wages.experience"] = r"""
- In B the interval is $-0.0308$ to $0.0240$. Accept the ratio $t = -0.24$. **[1]**
- It holds zero, so there is no evidence of an effect at given schooling. No mark for “experience
  has no effect”. **[1]**
- A leaves out schooling, so `exper` also stands for it. Accept “omitted variable bias” if schooling
  is named, but not “multicollinearity” alone. **[1]**
- Schooling has a positive coefficient, and the correlation is negative, so A's slope is biased
  downwards. Both signs are needed. **[1]**
"""

statements["wages.spread"] = """
Suppose that the errors of C have mean zero, but a variance that rises with schooling. Is the
estimator of the coefficient of `educ` still unbiased? Does the interval of (c) still have its
stated level? Give a reason for each answer.
"""
solutions["wages.spread"] = r"""
- Still unbiased: that needs only errors with mean zero. **[1]**
- Not in general: the standard error, from $s^2(X^\top X)^{-1}$, assumes one variance for all.
  **[1]**
"""
