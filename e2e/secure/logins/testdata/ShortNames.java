import org.apache.hadoop.security.authentication.util.KerberosName;

/** Prints the short name of each principal after the mechanism args[0] and the rules args[1], or "refused". */
public class ShortNames {
  public static void main(String[] args) {
    KerberosName.setRuleMechanism(args[0]);
    KerberosName.setRules(args[1]);
    for (int i = 2; i < args.length; i++) {
      try {
        System.out.println(new KerberosName(args[i]).getShortName());
      } catch (java.io.IOException e) {
        System.out.println("refused");
      }
    }
  }
}
