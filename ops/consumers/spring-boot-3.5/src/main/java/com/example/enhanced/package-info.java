/** The build applies Hibernate's bytecode enhancement to this package's entities. */
package com.example.enhanced;
