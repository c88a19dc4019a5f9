"""From a sweep file to studies that are ready to run. Every mistake is found here."""
